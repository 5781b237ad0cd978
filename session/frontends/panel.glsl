// A flat picture that stands in the room: text, for someone in a headset.
uniform mat4 panel_to_clip;

#ifdef VERTEX
out vec2 place;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    place = vec2(corner.x, 1.0 - corner.y);
    gl_Position = panel_to_clip * vec4(corner - 0.5, 0, 1);
}

#else
uniform sampler2D picture;
in vec2 place;
out vec4 colour;

void main() {
    colour = texture(picture, place, -0.5);  // The smaller mipmap would blur thin strokes.
}
#endif
