#include <graph/graphs.hpp>
#include <harness/matrices.hpp>

namespace lacuna::bench {

void add_graph_rows(Rows& rows, const Cases& graphs,
                    const std::optional<std::string>& export_folder) {
  using namespace bench::graphs;
  const auto exported = [&](const std::string& name, const std::function<Matrix()>& make) {
    return made_once(name, [=] {
      Matrix a = make();
      if (export_folder) export_pattern(*export_folder + "/" + name, a.pattern());
      return a;
    });
  };
  Cases large;
  Cases meshes;
  for (const Case& graph : graphs) large.push_back(exported(graph.name, graph.matrix));
  if (graphs.empty()) {
    // At full size, a vector for each entry would outgrow the peers' memory.
    for (const std::string name : {"stencil", "rmat"})
      large.push_back(exported(name + "_x0.25", [=] { return generate_matrix(name, 0.25); }));
    for (const std::string name : {"mesh_1_hop", "mesh_2_hops"})
      meshes.push_back(
          exported(name, [=] { return with_random_values<float>(generate_mask(name), 1); }));
    add_dropout_rows(rows);
  }
  for (const Case& graph : large) {
    add_entry_rows(rows, graph);
    add_message_rows(rows, graph);
    add_gat_rows(rows, graph);
  }
  for (const Case& mesh : meshes) add_edge_rows(rows, mesh);
}

}  // namespace lacuna::bench
