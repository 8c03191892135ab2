"""A process or actor that runs some routers."""
