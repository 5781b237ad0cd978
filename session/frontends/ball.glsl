// A ball is a card that faces the eye. Each of its pixels meets the exact sphere with a ray,
// so the outline is right at any size and from any eye, and smooth without multisampling.
uniform mat4 world_to_clip;
uniform vec3 eye;
uniform vec4 ball;  // centre and radius

#ifdef VERTEX
out vec3 point;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    float away = distance(ball.xyz, eye);
    vec3 ahead = (ball.xyz - eye) / away;
    vec3 right = normalize(cross(ahead, abs(ahead.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
    float outline = ball.w * away / sqrt(max(away * away - ball.w * ball.w, 1e-8));
    point = ball.xyz + (outline + 0.006 * away) * (corner.x * right + corner.y * cross(right, ahead));
    gl_Position = world_to_clip * vec4(point, 1);
}

#else
uniform mat3 world_to_surface;
uniform sampler2D surface;
uniform vec3 light;
in vec3 point;
out vec4 colour;
const float PI = 3.14159265;

vec2 within_one_turn(vec2 step) {  // Longitude wraps, which must not look like a long step.
    return vec2(step.x - round(step.x), step.y);
}

void main() {
    vec3 ray = normalize(point - eye);
    vec3 nearest = eye + ray * dot(ball.xyz - eye, ray);
    float miss = distance(nearest, ball.xyz);
    float cover = clamp(0.5 + (ball.w - miss) / max(length(vec2(dFdx(miss), dFdy(miss))), 1e-9), 0.0, 1.0);
    vec3 hit = nearest - ray * sqrt(max(ball.w * ball.w - miss * miss, 0.0));
    vec3 normal = normalize(hit - ball.xyz);

    vec3 on = world_to_surface * normal;
    vec2 place = vec2(atan(on.x, on.z) / (2.0 * PI) + 0.5, acos(clamp(on.y, -1.0, 1.0)) / PI);
    vec3 paint = textureGrad(surface, place, within_one_turn(dFdx(place)), within_one_turn(dFdy(place))).rgb;
    if (cover == 0.0) discard;

    // The light comes from infinitely far away, so shading says nothing about distance.
    float lit = 0.2 + 0.06 * normal.y + 0.8 * max(dot(normal, light), 0.0);
    colour = vec4(paint * pow(lit, 1.0 / 2.2), cover);
    vec4 clip = world_to_clip * vec4(hit, 1);
    gl_FragDepth = 0.5 + 0.5 * clip.z / clip.w;
}
#endif
