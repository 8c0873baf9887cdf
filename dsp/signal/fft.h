/* The Fourier transform of real signals. */
#pragma once

#include "arena.h"

typedef struct SeFft SeFft;

/* size is even. */
SeFft *se_fft_new(SeArena *arena, guint size);

/* samples is aligned as by se_floats_new(); re and im hold size / 2 + 1 bins. A round trip
 * multiplies by size. */
void se_fft_forward(SeFft *fft, const float *samples, float *re, float *im);
void se_fft_inverse(SeFft *fft, const float *re, const float *im, float *samples);
