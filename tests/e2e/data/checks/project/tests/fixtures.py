import pytest
import torch


@pytest.fixture(scope="module", params=[8])
def weight(request):
    yield torch.randn(request.param, requires_grad=True)
