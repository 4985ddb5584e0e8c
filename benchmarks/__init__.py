"""The benchmark that `make bench` runs. docs/explanation/performance.md gives its method and figures."""
