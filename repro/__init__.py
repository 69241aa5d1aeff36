"""`repro`: capture, train, evaluate, build, and the experiments of both papers."""
