/* What kernels.py compares with: the same functions written out by hand, in plain loops over a
 * separate array for each coefficient. Compiled once for each REAL.
 * A motor is e, e01, e02, e03, e12, e13, e23, e0123, and a line is the middle six of those. */
#include <stddef.h>
#include <tgmath.h>

/* Coefficient k of element i. The arrays of one operand start `pitch` apart. */
#define AT(array, k, i) array[(k) * pitch + (i)]
#define LOOP(name)                                                                         \
    void name(size_t n, size_t pitch, const REAL *restrict left, const REAL *restrict right, \
              REAL *restrict out)

#define MOTOR(x, READ)                                                                     \
    const REAL x##0 = READ(0), x##1 = READ(1), x##2 = READ(2), x##3 = READ(3),             \
               x##4 = READ(4), x##5 = READ(5), x##6 = READ(6), x##7 = READ(7)
#define LEFT(k) AT(left, k, i)
#define RIGHT(k) AT(right, k, i)
#define OUT(k) AT(out, k, i)
#define ONLY(k) left[k]

LOOP(compose) {
#pragma GCC ivdep
    for (size_t i = 0; i < n; i++) {
        MOTOR(a, LEFT);
        MOTOR(b, RIGHT);
        OUT(0) = a0*b0 - a4*b4 - a5*b5 - a6*b6;
        OUT(1) = a0*b1 + a1*b0 - a2*b4 - a3*b5 + a4*b2 + a5*b3 - a6*b7 - a7*b6;
        OUT(2) = a0*b2 + a1*b4 + a2*b0 - a3*b6 - a4*b1 + a5*b7 + a6*b3 + a7*b5;
        OUT(3) = a0*b3 + a1*b5 + a2*b6 + a3*b0 - a4*b7 - a5*b1 - a6*b2 - a7*b4;
        OUT(4) = a0*b4 + a4*b0 - a5*b6 + a6*b5;
        OUT(5) = a0*b5 + a4*b6 + a5*b0 - a6*b4;
        OUT(6) = a0*b6 - a4*b5 + a5*b4 + a6*b0;
        OUT(7) = a0*b7 + a1*b6 - a2*b5 + a3*b4 + a4*b3 - a5*b2 + a6*b1 + a7*b0;
    }
}

/* 21 multiplications and 18 additions. */
LOOP(move) {
#pragma GCC ivdep
    for (size_t i = 0; i < n; i++) {
        MOTOR(m, LEFT);
        const REAL x = RIGHT(0), y = RIGHT(1), z = RIGHT(2);
        const REAL u = m5*z + m4*y - m1, v = m6*z - m4*x - m2, w = -m6*y - m5*x - m3;
        OUT(0) = x + 2 * (m0*u + m5*w + m4*v - m7*m6);
        OUT(1) = y + 2 * (m0*v + m6*w - m4*u + m7*m5);
        OUT(2) = z + 2 * (m0*w - m6*v - m5*u - m7*m4);
    }
}

/* One motor for all: as a matrix, 9 multiplications and 9 additions a point. */
LOOP(move_all) {
    MOTOR(m, ONLY);
    const REAL xx = 1 - 2 * (m4*m4 + m5*m5), xy = 2 * (m0*m4 - m5*m6), xz = 2 * (m0*m5 + m4*m6);
    const REAL yx = -2 * (m0*m4 + m5*m6), yy = 1 - 2 * (m4*m4 + m6*m6), yz = 2 * (m0*m6 - m4*m5);
    const REAL zx = 2 * (m4*m6 - m0*m5), zy = -2 * (m0*m6 + m4*m5), zz = 1 - 2 * (m5*m5 + m6*m6);
    const REAL dx = -2 * (m0*m1 + m5*m3 + m4*m2 + m7*m6);
    const REAL dy = -2 * (m0*m2 + m6*m3 - m4*m1 - m7*m5);
    const REAL dz = -2 * (m0*m3 - m6*m2 - m5*m1 + m7*m4);
#pragma GCC ivdep
    for (size_t i = 0; i < n; i++) {
        const REAL x = RIGHT(0), y = RIGHT(1), z = RIGHT(2);
        OUT(0) = dx + xx*x + xy*y + xz*z;
        OUT(1) = dy + yx*x + yy*y + yz*z;
        OUT(2) = dz + zx*x + zy*y + zz*z;
    }
}

/* exp(t * line), for a time t in `right`. */
LOOP(flow) {
#pragma GCC ivdep
    for (size_t i = 0; i < n; i++) {
        const REAL t = RIGHT(0), b1 = t * LEFT(0), b2 = t * LEFT(1), b3 = t * LEFT(2);
        const REAL b4 = t * LEFT(3), b5 = t * LEFT(4), b6 = t * LEFT(5);
        const REAL square = b4*b4 + b5*b5 + b6*b6, angle = sqrt(square), c = cos(angle);
        const REAL slide = b1*b6 - b2*b5 + b3*b4, s = square > 0 ? sin(angle) / angle : 1;
        const REAL k = square > 0 ? slide * (c - s) / square : 0;
        OUT(0) = c;
        OUT(1) = s*b1 + k*b6;
        OUT(2) = s*b2 - k*b5;
        OUT(3) = s*b3 + k*b4;
        OUT(4) = s*b4;
        OUT(5) = s*b5;
        OUT(6) = s*b6;
        OUT(7) = s*slide;
    }
}

/* A point behind a plane is mirrored in it. The plane is d, a, b, c. */
LOOP(bounce) {
#pragma GCC ivdep
    for (size_t i = 0; i < n; i++) {
        const REAL d = LEFT(0), a = LEFT(1), b = LEFT(2), c = LEFT(3);
        const REAL x = RIGHT(0), y = RIGHT(1), z = RIGHT(2), height = a*x + b*y + c*z + d;
        const REAL step = height < 0 ? 2 * height / (a*a + b*b + c*c) : 0;
        OUT(0) = x - step*a;
        OUT(1) = y - step*b;
        OUT(2) = z - step*c;
    }
}
