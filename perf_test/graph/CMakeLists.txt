target_sources(lacuna_bench PRIVATE entry_rows.cpp graph_rows.cpp layer_rows.cpp message_rows.cpp)
