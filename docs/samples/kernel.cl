kernel void ease(global float *x) {
    size_t i = get_global_id(0);
    x[i] = smoothstep(0.0f, 1.0f, x[i]);
}
