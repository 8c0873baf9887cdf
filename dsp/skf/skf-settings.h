/* skfenhance's settings and presets. */
#pragma once

#include "processor.h"

enum {
  SE_SKF_ALGORITHM,
  SE_SKF_BUILTIN_MODEL,
  SE_SKF_MODEL,
  SE_SKF_NETWORK_MODEL,
  SE_SKF_NOISE_ESTIMATE,
  SE_SKF_RESIDUAL_NOISE,
  SE_SKF_NOISE_DURATION,
  SE_SKF_NOISE_LEVEL,
  SE_SKF_NOISE_ORDER,
  SE_SKF_TRACK_LEVEL,
  SE_SKF_SPEECH_LEVEL,
  SE_SKF_BLOCK_DURATION,
  SE_SKF_SWITCH_PER_SAMPLE,
  SE_SKF_LOOKAHEAD,
  SE_SKF_SETTINGS,
};

typedef enum {
  SE_NOISE_FORECAST,
  SE_NOISE_TRACKED,
  SE_NOISE_INITIAL,
  SE_NOISE_FIXED,
} SeNoiseEstimate;

extern const SeSettingInfo se_skf_settings[SE_SKF_SETTINGS];
extern const SePreset se_skf_presets[];
