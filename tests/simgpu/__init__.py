"""Simulated CUDA, NVML and OpenCL drivers for machines without a GPU. See README.md."""
