"""The Transformer core.

Two conventions hold throughout the package. Shapes are written `[batch, length, width]`. A mask
is called `visible`, and is True where attention may look.

Import each part from its module, such as `heedful.nn.attention`; the module's `__all__` is public.
"""
