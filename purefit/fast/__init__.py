"""The binding to the C kernels. purefit works without this folder, in pure Python."""
