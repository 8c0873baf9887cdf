/* The log-spectral amplitude gain of Kwon et al. Counts are multiples of SE_BLOCK. */
#pragma once

#include "simd/isa.h"

/* The smoothed power spectra of Kwon et al., equation 4. */
typedef struct {
  float speech_smoothing, noise_smoothing; /* tau_s, tau_n */
  float *speech, *noise;                   /* P_s, P_n */
} SeSmoothedPowers;

typedef struct {
  /* Equations 3 and 4, from the magnitudes of the input and of the speech and noise estimates. */
  void (*lsa_gain)(float *gains, const SeSmoothedPowers *powers, const float *input,
                   const float *speech, const float *noise, size_t count);
} SeLsaKernels;

SE_DECLARE_KERNELS(SeLsaKernels, se_lsa_kernels)
