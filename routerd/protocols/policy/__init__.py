"""Routing by a trained model, and all that it shares with the environments in which models are trained.

`ways` says which next hops a packet may take without a loop. `meters` measures a router's own ports and traffic,
`news` brings word of the queues beyond, and `observing` turns these into the arrays that `observation` describes.
`base`, with `choices` for each packet, is the protocol but for its decisions, which `protocol` gets from an ONNX
`model`, and an environment from its agents. `port_network` finds the models that need no call into onnxruntime.
"""
