from ._core import crc, gpu_sum

__all__ = ["crc", "gpu_sum"]
