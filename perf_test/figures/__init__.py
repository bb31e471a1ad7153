"""From the benchmark's rows to the tables and the chart of the docs."""
