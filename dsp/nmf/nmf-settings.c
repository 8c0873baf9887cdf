#include "nmf-settings.h"

#include "simd/floats.h"

/* The network gets by on a rough encoding, unless the bases know the noise and repay a closer fit.
 * The LSA rule needs one that has converged. */
#define LEARNED_ITERATIONS 1
#define OWN_NOISE_ITERATIONS 5
#define LSA_ITERATIONS 20

static const SeChoice gain_rules[] = {
    [SE_RULE_LEARNED] = {"learned", "A small recurrent network weighs the stages' estimates"},
    [SE_RULE_LSA] = {"lsa", "The paper's log-spectral amplitude estimator"},
    {NULL},
};

static const SeChoice bases_updates[] = {
    [SE_UPDATE_NONE] = {"none", "The bases stay as they were trained"},
    [SE_UPDATE_VOICE_ACTIVITY] = {"voice-activity",
                                  "Speech bases during speech and noise bases in pauses"},
    [SE_UPDATE_SPEECH_PRESENCE] = {"speech-presence",
                                   "Both, by the probability of speech at each frequency"},
    [SE_UPDATE_NOISE_ONLY] = {"noise-only", "Like speech-presence, but the speech bases stay"},
    {NULL},
};

const SeSettingInfo se_nmf_settings[SE_NMF_SETTINGS] = {
    [SE_NMF_GAIN_RULE] = {"gain-rule", "Gain rule",
                          "How the estimates of speech and noise become a gain", SE_SETTING_CHOICE,
                          SE_RULE_LEARNED, .choices = gain_rules, .fixed = TRUE},
    [SE_NMF_STATISTICAL_STAGE] = {"statistical-stage", "Statistical stage",
                                  "Use the noise tracker's estimate for the gain",
                                  SE_SETTING_SWITCH, TRUE, .fixed = TRUE},
    [SE_NMF_NMF_STAGE] = {"nmf-stage", "NMF stage",
                          "Use the estimates from the speech and noise bases for the gain",
                          SE_SETTING_SWITCH, TRUE, .fixed = TRUE},
    [SE_NMF_BASES_UPDATE] = {"bases-update", "Bases update", "Which bases adapt to the input",
                             SE_SETTING_CHOICE, SE_UPDATE_SPEECH_PRESENCE,
                             .choices = bases_updates},
    [SE_NMF_BUILTIN_MODEL] = {"builtin-model", "Built-in model",
                              "Which built-in bases serve where no path is given",
                              SE_SETTING_CHOICE, SE_BUILTIN_DEFAULT, .choices = se_builtin_choices,
                              .fixed = TRUE},
    [SE_NMF_SPEECH_MODEL] = {"speech-model-path", "Speech model",
                             "File of speech bases, from speechenhance-model", SE_SETTING_MODEL,
                             .model_kind = SE_MODEL_SPEECH_BASES},
    [SE_NMF_NOISE_MODEL] = {"noise-model-path", "Noise model",
                            "File of noise bases, from speechenhance-model or save-noise-model",
                            SE_SETTING_MODEL, .model_kind = SE_MODEL_NOISE_BASES},
    [SE_NMF_NETWORK_MODEL] = {"network-model-path", "Network model",
                              "File of weights for the learned gain rule", SE_SETTING_MODEL,
                              .model_kind = SE_MODEL_NETWORK},
    [SE_NMF_LEARN_NOISE] = {"learn-noise", "Learn noise",
                            "Take all input as the room's noise, and keep what is learned from it",
                            SE_SETTING_SWITCH, FALSE},
    [SE_NMF_FRAME_DURATION] = {"frame-duration", "Frame duration",
                               "Length of the analysis window, in ms (gain-rule=lsa only)",
                               SE_SETTING_NUMBER, SE_LEARNED_FRAME_MS, 8, 64, .fixed = TRUE},
    [SE_NMF_SYNTHESIS_DURATION] = {"synthesis-duration", "Synthesis duration",
                                   "Length of the synthesis window, which is the latency, in ms; "
                                   "at most the frame counts (gain-rule=lsa only)",
                                   SE_SETTING_NUMBER, 2 * SE_LEARNED_HOP_MS, 4, 64, .fixed = TRUE},
    [SE_NMF_HOP_DURATION] = {"hop-duration", "Hop duration",
                             "Time from one frame to the next, in ms; at most half the synthesis "
                             "window counts (gain-rule=lsa only)",
                             SE_SETTING_NUMBER, SE_LEARNED_HOP_MS, 2, 32, .fixed = TRUE},
    [SE_NMF_ITERATIONS] = {"iterations", "Iterations",
                           "Steps that fit the bases to each frame (0 suits the gain rule)",
                           SE_SETTING_INTEGER, 0, 0, 200},
    [SE_NMF_RANDOM_START] = {"random-start", "Random start",
                             "Fit the noise bases from seeded random weights, instead of the last "
                             "frame's",
                             SE_SETTING_SWITCH, FALSE},
    [SE_NMF_SPARSITY] = {"sparsity", "Sparsity",
                         "Penalty on explaining the input as speech, as a share of its magnitude",
                         SE_SETTING_NUMBER, 0, 0, 10},
    [SE_NMF_UPDATE_ITERATIONS] = {"update-iterations", "Update iterations",
                                  "Steps that find the bases to adapt towards (0 moves the most "
                                  "active bases towards the frame itself)",
                                  SE_SETTING_INTEGER, 0, 0, 50},
    [SE_NMF_SPEECH_UPDATE_RATE] = {"speech-update-rate", "Speech update rate",
                                   "Largest share of a speech basis that one frame replaces",
                                   SE_SETTING_NUMBER, 0, 0, 1},
    [SE_NMF_NOISE_UPDATE_RATE] = {"noise-update-rate", "Noise update rate",
                                  "Largest share of a noise basis that one frame replaces",
                                  SE_SETTING_NUMBER, 0.1, 0, 1},
    [SE_NMF_BASES_MEMORY] = {"bases-memory", "Bases memory",
                             "Time in which adapted bases return to the trained ones, in s "
                             "(0 for never)",
                             SE_SETTING_NUMBER, 3, 0, 3600},
    [SE_NMF_SPEECH_SMOOTHING] = {"speech-smoothing", "Speech smoothing",
                                 "Share of the speech power kept from the last frame "
                                 "(gain-rule=lsa only)",
                                 SE_SETTING_NUMBER, 0.5, 0, 0.999},
    [SE_NMF_NOISE_SMOOTHING] = {"noise-smoothing", "Noise smoothing",
                                "Share of the noise power kept from the last frame "
                                "(gain-rule=lsa only)",
                                SE_SETTING_NUMBER, 0.9, 0, 0.999},
    [SE_NMF_STAGE_ATTENUATION] = {"stage-attenuation", "Stage attenuation",
                                  "Most that each of the two stages lowers anything, in dB "
                                  "(gain-rule=lsa only)",
                                  SE_SETTING_NUMBER, 17, 0, 100},
};

/* A preset overrides the properties beside it, so "paper" leaves alone those that choose among the
 * paper's systems and tables. Their initial values are those of the proposed system in table 2. */
const SePreset se_nmf_presets[] = {
    {"paper", "The proposed system of Kwon et al., with the settings of their table 2",
     (const SePresetValue[]){{"gain-rule", SE_RULE_LSA},
                             {"builtin-model", SE_BUILTIN_PAPER},
                             {"frame-duration", 32},
                             {"synthesis-duration", 32},
                             {"hop-duration", 8},
                             {"iterations", 15},
                             {"random-start", TRUE},
                             {"sparsity", 0.15},
                             {"update-iterations", 1},
                             {"speech-update-rate", 0.03},
                             {"bases-memory", 0},
                             {"speech-smoothing", 0.5},
                             {"noise-smoothing", 0.9},
                             {NULL}}},
    {"call", "A live call: a trace of the room stays, so that the line never sounds dead",
     (const SePresetValue[]){{"max-attenuation", 25}, {NULL}}},
    {"recording", "A gentle clean-up of a recording, with each channel on its own",
     (const SePresetValue[]){{"max-attenuation", 15}, {"link-channels", FALSE}, {NULL}}},
    {"recognition", "A front end for speech recognition",
     (const SePresetValue[]){{"max-attenuation", 20}, {NULL}}},
    {NULL},
};

SeEstimatorTuning se_nmf_tuning(const SeSettings *settings, SeGainRule rule, double hop_seconds) {
  const double *values = settings->values, memory = values[SE_NMF_BASES_MEMORY];
  const guint iterations = (guint)values[SE_NMF_ITERATIONS];
  const gboolean own_noise = settings->models[SE_NMF_NOISE_MODEL] != NULL;
  const guint learned = own_noise ? OWN_NOISE_ITERATIONS : LEARNED_ITERATIONS;
  const guint suited = rule == SE_RULE_LEARNED ? learned : LSA_ITERATIONS;
  const gboolean noise_only = values[SE_NMF_BASES_UPDATE] == SE_UPDATE_NOISE_ONLY;
  return (SeEstimatorTuning){
      .factoriser = {.iterations = iterations > 0 ? iterations : suited,
                     .update_iterations = (guint)values[SE_NMF_UPDATE_ITERATIONS],
                     .random_start = values[SE_NMF_RANDOM_START] != 0,
                     .sparsity = (float)values[SE_NMF_SPARSITY],
                     .speech_rate = noise_only ? 0 : (float)values[SE_NMF_SPEECH_UPDATE_RATE],
                     .noise_rate = (float)values[SE_NMF_NOISE_UPDATE_RATE],
                     .return_rate = memory > 0 ? 1 - se_retention(memory, hop_seconds) : 0},
      .bases_update = (SeBasesUpdate)values[SE_NMF_BASES_UPDATE],
      .learn_noise = values[SE_NMF_LEARN_NOISE] != 0,
      .own_noise = own_noise,
      .speech_retention = (float)values[SE_NMF_SPEECH_SMOOTHING],
      .noise_retention = (float)values[SE_NMF_NOISE_SMOOTHING],
      .lowest_stage_gain = se_db_to_gain(-values[SE_NMF_STAGE_ATTENUATION]),
  };
}

gboolean se_nmf_check(const SeSettings *settings, GError **error) {
  if (settings->values[SE_NMF_GAIN_RULE] != SE_RULE_LEARNED)
    return TRUE;
  for (guint i = SE_NMF_FRAME_DURATION; i <= SE_NMF_HOP_DURATION; i++)
    if (settings->values[i] != se_nmf_settings[i].initial) {
      g_set_error(error, SE_ERROR, SE_ERROR_SETTING,
                  "%s: gain-rule=learned is trained for %g ms; %g ms needs gain-rule=lsa",
                  se_nmf_settings[i].name, se_nmf_settings[i].initial, settings->values[i]);
      return FALSE;
    }
  return TRUE;
}

SeEstimator *se_nmf_estimator_new(const SeSettings *settings, guint rate, SeFraming *framing) {
  const double *values = settings->values;
  const SeGainRule rule = (SeGainRule)values[SE_NMF_GAIN_RULE];
  *framing = se_estimator_framing(rate, values[SE_NMF_FRAME_DURATION],
                                  values[SE_NMF_SYNTHESIS_DURATION], values[SE_NMF_HOP_DURATION]);

  const gboolean paper = values[SE_NMF_BUILTIN_MODEL] == SE_BUILTIN_PAPER;
  SeModel *speech = se_settings_get_model(settings, SE_NMF_SPEECH_MODEL, &se_speech_bases_class,
                                          paper ? "paper-speech.model" : "speech.model");
  SeModel *noise = se_settings_get_model(settings, SE_NMF_NOISE_MODEL, &se_noise_bases_class,
                                         paper ? "paper-noise.model" : "noise.model");
  SeModel *network = rule == SE_RULE_LEARNED
                         ? se_settings_get_model(settings, SE_NMF_NETWORK_MODEL, &se_network_class,
                                                 "network.model")
                         : NULL;
  const SeEstimatorDesign design = {
      rule,   values[SE_NMF_STATISTICAL_STAGE] != 0, values[SE_NMF_NMF_STAGE] != 0, speech, noise,
      network};
  SeEstimator *estimator = se_estimator_new(&design, rate, framing);
  estimator->tuning = se_nmf_tuning(settings, rule, (double)framing->hop / rate);
  return estimator;
}
