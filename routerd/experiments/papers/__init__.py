"""One module for each name that `routerd reproduce` takes. Each has a function `reproduce(runner)`."""
