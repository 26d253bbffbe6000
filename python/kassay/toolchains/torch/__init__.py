"""Any function of torch tensors."""
