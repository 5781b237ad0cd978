// The furnishing, with wood grain and the soft shadows that set the balls down on the table.
uniform mat4 world_to_clip;

#ifdef VERTEX
uniform mat4 to_world;
in vec3 position;
in vec3 facing;
in vec4 paint;  // colour, and whether it is wood
out vec3 point;
out vec3 normal;
flat out vec4 material;

void main() {
    point = (to_world * vec4(position, 1)).xyz;
    normal = mat3(to_world) * facing;
    material = paint;
    gl_Position = world_to_clip * vec4(point, 1);
}

#else
uniform vec4 balls[SHADOWS];  // centre and radius
uniform vec3 light;
in vec3 point;
in vec3 normal;
flat in vec4 material;
out vec4 colour;

void main() {
    vec3 n = normalize(normal);
    float lit = 0.52 + 0.14 * n.y + 0.42 * max(dot(n, light), 0.0);
    for (int i = 0; i < SHADOWS; i++) {
        vec3 to = balls[i].xyz - point;
        float away = max(length(to), 1e-4);
        float hidden = max(dot(n, to), 0.0) * pow(balls[i].w / away, 2.0) / away;
        lit *= 1.0 - 0.92 * min(hidden, 1.0);
    }
    float across = 95.0 * (point.z + point.y) + 1.3 * sin(4.0 * point.x + 9.0 * point.z);
    float sharp = 1.0 - clamp(fwidth(across), 0.0, 1.0);
    float grain = 0.022 * sharp * (sin(across) + sin(2.7 * across + 2.0 * point.x));
    colour = vec4(material.rgb * (1.0 + material.a * grain) * pow(lit, 1.0 / 2.2), 1);
}
#endif
