def build(b):
    b.static_library("scale", ["scale.cu"])
