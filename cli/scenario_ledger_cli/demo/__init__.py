"""The bundled example: a deals desk, its prover, and the story that `demo` tells."""
