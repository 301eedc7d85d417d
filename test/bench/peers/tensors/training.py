"""Gradients of the losses that people train with."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from tasks import Task, clusters, f32, gradient_task, integers, normal, task


def convnet() -> Task:
    def layer(x, w, bias):
        layout = ("NHWC", "OIHW", "NHWC")
        y = jax.nn.relu(
            lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=layout) + bias
        )
        return y.reshape(32, y.shape[1] // 2, 2, -1, 2, len(w)).max((2, 4))

    def loss(w1, b1, w2, b2, w3, x, label):
        h = layer(layer(x.transpose(0, 2, 3, 1), w1, b1), w2, b2).transpose(0, 3, 1, 2)
        return -jax.nn.log_softmax(h.reshape(32, -1) @ w3)[jnp.arange(32), label].mean()

    weights = [
        normal(*shape, scale=0.1)
        for shape in [(16, 3, 3, 3), (16,), (32, 16, 3, 3), (32,), (2048, 10)]
    ]
    return gradient_task(loss, weights, [normal(32, 3, 32, 32), integers(10, 32)])


def transformer() -> Task:
    def loss(qkv, out, up, down, x):
        q, k, v = (jax.nn.standardize(x) @ qkv).reshape(4, 128, 3, 4, 32).transpose(2, 0, 3, 1, 4)
        weights = jax.nn.softmax(jnp.where(jnp.tri(128, dtype=bool), q @ k.mT / 32**0.5, -jnp.inf))
        h = x + (weights @ v).transpose(0, 2, 1, 3).reshape(4, 128, 128) @ out
        return jnp.mean(
            (h + jax.nn.gelu(jax.nn.standardize(h) @ up, approximate=False) @ down) ** 2
        )

    weights = [
        normal(*shape, scale=0.08) for shape in [(128, 384), (128, 128), (128, 512), (512, 128)]
    ]
    return gradient_task(loss, weights, [normal(4, 128, 128)])


def lstm() -> Task:
    def loss(wx, wh, bias, read, x, y):
        def step(state, pair):
            (h, c), (x, y) = state, pair
            forget, enter, new, leave = jnp.split(x @ wx + h @ wh + bias, 4, 1)
            c = jax.nn.sigmoid(forget) * c + jax.nn.sigmoid(enter) * jnp.tanh(new)
            h = jax.nn.sigmoid(leave) * jnp.tanh(c)
            return (h, c), jnp.mean((h @ read - y) ** 2)

        return lax.scan(step, (jnp.zeros((32, 128)),) * 2, (x, y))[1].mean()

    weights = [normal(*shape, scale=0.1) for shape in [(32, 512), (128, 512), (512,), (128,)]]
    return gradient_task(loss, weights, [normal(50, 32, 32), normal(50, 32)])


def ridge() -> Task:
    def loss(logs, x, y, held_x, held_y):
        return jnp.mean(
            (held_x @ jnp.linalg.solve(x.T @ x + jnp.diag(jnp.exp(logs)), y @ x) - held_y) ** 2
        )

    return gradient_task(
        loss, [normal(160)], [normal(1000, 160), normal(1000), normal(500, 160), normal(500)]
    )


def bundle() -> Task:
    def project(camera, point):
        angle, v = jnp.linalg.norm(camera[:3]), point - camera[3:6]
        axis = camera[:3] / angle
        q = (
            v * jnp.cos(angle)
            + jnp.cross(axis, v) * jnp.sin(angle)
            + axis * (axis * v).sum() * (1 - jnp.cos(angle))
        )
        p = q[:2] / q[2]
        r2 = (p * p).sum()
        return camera[6] * (1 + camera[7] * r2 + camera[8] * r2 * r2) * p

    def loss(cameras, points, camera, point, seen):
        return ((jax.vmap(project)(cameras[camera], points[point]) - seen) ** 2).sum(1).mean()

    cameras = normal(50, 9, scale=0.1) + f32([0, 0, 0, 0, 0, -10, 1, 0, 0])
    sightings = [
        integers(50, 100_000),
        np.sort(integers(10_000, 100_000)),
        normal(100_000, 2, scale=0.1),
    ]
    return gradient_task(loss, [cameras, normal(10_000, 3)], sightings)


def kmeans_newton() -> Task:
    def with_jax(centres, points):
        def cost(c):
            return ((points * points).sum(1) + ((c * c).sum(1) - 2 * points @ c.T).min(1)).sum()

        slope, curvature = jax.jvp(jax.grad(cost), [centres], [jnp.ones_like(centres)])
        return slope / curvature

    return task("kmeans_newton", list(clusters(10_000, 32))[::-1], jax=with_jax)
