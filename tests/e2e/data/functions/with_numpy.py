import numpy as np


def reference(a, b, position, op, n):
    if op == 0:
        return a / (1 + np.exp(-a)) * b
    if op == 1:
        p = np.exp(4 * (a - a.max(axis=1, keepdims=True)))
        p /= p.sum(axis=1, keepdims=True)
        return p * (b - np.einsum("ij,ij->i", p, b)[:, None])
    if op == 2:
        c = np.sqrt(2 / np.pi)
        t = np.tanh(c * (a + 0.044715 * a**3))
        return b * (0.5 * (1 + t) + 0.5 * a * (1 - t**2) * c * (1 + 3 * 0.044715 * a**2))
    if op == 3:
        u, v = np.split(a, 2, axis=1)
        angle = position * 10000.0 ** (-np.arange(n // 2) / (n // 2))
        return np.hstack([u * np.cos(angle) - v * np.sin(angle), v * np.cos(angle) + u * np.sin(angle)])
    if op in (4, 5):
        largest = 448 if op == 4 else 127
        scaled = np.clip(a / np.maximum(np.abs(a).max(axis=1, keepdims=True) / largest, 1e-12), -largest, largest)
        return scaled if op == 4 else np.round(scaled).astype(np.int8)
    if op == 6:
        return np.logaddexp(0, a)
    if op == 9:
        return np.argmax(a * b / 3, axis=1)[:, None]
    y = np.zeros((len(a), 1))
    for i, (left, right) in enumerate(zip(a, b, strict=True)):
        y[i, 0] = np.dot(left, right)
    return y
