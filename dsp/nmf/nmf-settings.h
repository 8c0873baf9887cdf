/* nmfenhance's settings and presets, and the estimator that they describe. */
#pragma once

#include "estimator.h"
#include "processor.h"

enum {
  SE_NMF_GAIN_RULE,
  SE_NMF_STATISTICAL_STAGE,
  SE_NMF_NMF_STAGE,
  SE_NMF_BASES_UPDATE,
  SE_NMF_BUILTIN_MODEL,
  SE_NMF_SPEECH_MODEL,
  SE_NMF_NOISE_MODEL,
  SE_NMF_NETWORK_MODEL,
  SE_NMF_LEARN_NOISE,
  SE_NMF_FRAME_DURATION,
  SE_NMF_SYNTHESIS_DURATION,
  SE_NMF_HOP_DURATION,
  SE_NMF_ITERATIONS,
  SE_NMF_RANDOM_START,
  SE_NMF_SPARSITY,
  SE_NMF_UPDATE_ITERATIONS,
  SE_NMF_SPEECH_UPDATE_RATE,
  SE_NMF_NOISE_UPDATE_RATE,
  SE_NMF_BASES_MEMORY,
  SE_NMF_SPEECH_SMOOTHING,
  SE_NMF_NOISE_SMOOTHING,
  SE_NMF_STAGE_ATTENUATION,
  SE_NMF_SETTINGS,
};

extern const SeSettingInfo se_nmf_settings[SE_NMF_SETTINGS];
extern const SePreset se_nmf_presets[];

gboolean se_nmf_check(const SeSettings *settings, GError **error);

/* A tuned estimator for SE_METHOD_NMF settings, and the framing of the SeStft that feeds it. */
SeEstimator *se_nmf_estimator_new(const SeSettings *settings, guint rate, SeFraming *framing);

SeEstimatorTuning se_nmf_tuning(const SeSettings *settings, SeGainRule rule, double hop_seconds);
