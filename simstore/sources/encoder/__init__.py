"""Pretrained text encoders, and the sources of the kind `vectors` that they produce."""

DEFAULT_ENCODER = "minishlab/potion-multilingual-128M"
