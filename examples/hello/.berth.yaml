# This machine's own PHP, so the example needs no container engine.
runtime: native
public_dir: public
