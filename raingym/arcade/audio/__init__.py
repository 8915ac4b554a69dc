"""Sound. `synth` computes every sound as a NumPy array, and `speaker` plays them."""
