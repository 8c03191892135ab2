"""Published networks as topology files. Each reader makes an `ImportedNetwork`; `convert` does the rest for all."""
