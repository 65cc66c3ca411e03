/* What kernels.py compares with: motor products written out by hand, in plain loops.
 * Compiled once for each REAL and each order. A motor is e, e01, e02, e03, e12, e13, e23, e0123. */
#include <stddef.h>

#ifdef SEPARATE
#define AT(array, width, k) array[(k) * n + i]
#else
#define AT(array, width, k) array[i * (width) + (k)]
#endif

#define MOTOR(x, array)                                                                    \
    const REAL x##0 = AT(array, 8, 0), x##1 = AT(array, 8, 1), x##2 = AT(array, 8, 2),     \
               x##3 = AT(array, 8, 3), x##4 = AT(array, 8, 4), x##5 = AT(array, 8, 5),     \
               x##6 = AT(array, 8, 6), x##7 = AT(array, 8, 7)

void compose(size_t n, const REAL *restrict left, const REAL *restrict right, REAL *restrict out) {
#pragma GCC ivdep
    for (size_t i = 0; i < n; i++) {
        MOTOR(a, left);
        MOTOR(b, right);
        AT(out, 8, 0) = a0*b0 - a4*b4 - a5*b5 - a6*b6;
        AT(out, 8, 1) = a0*b1 + a1*b0 - a2*b4 - a3*b5 + a4*b2 + a5*b3 - a6*b7 - a7*b6;
        AT(out, 8, 2) = a0*b2 + a1*b4 + a2*b0 - a3*b6 - a4*b1 + a5*b7 + a6*b3 + a7*b5;
        AT(out, 8, 3) = a0*b3 + a1*b5 + a2*b6 + a3*b0 - a4*b7 - a5*b1 - a6*b2 - a7*b4;
        AT(out, 8, 4) = a0*b4 + a4*b0 - a5*b6 + a6*b5;
        AT(out, 8, 5) = a0*b5 + a4*b6 + a5*b0 - a6*b4;
        AT(out, 8, 6) = a0*b6 - a4*b5 + a5*b4 + a6*b0;
        AT(out, 8, 7) = a0*b7 + a1*b6 - a2*b5 + a3*b4 + a4*b3 - a5*b2 + a6*b1 + a7*b0;
    }
}

/* 21 multiplications and 18 additions. */
void move(size_t n, const REAL *restrict motors, const REAL *restrict points, REAL *restrict out) {
#pragma GCC ivdep
    for (size_t i = 0; i < n; i++) {
        MOTOR(m, motors);
        const REAL x = AT(points, 3, 0), y = AT(points, 3, 1), z = AT(points, 3, 2);
        const REAL u = m5*z + m4*y - m1, v = m6*z - m4*x - m2, w = -m6*y - m5*x - m3;
        AT(out, 3, 0) = x + 2 * (m0*u + m5*w + m4*v - m7*m6);
        AT(out, 3, 1) = y + 2 * (m0*v + m6*w - m4*u + m7*m5);
        AT(out, 3, 2) = z + 2 * (m0*w - m6*v - m5*u - m7*m4);
    }
}
