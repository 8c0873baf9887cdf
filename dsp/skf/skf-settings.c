#include "skf-settings.h"

#include "bank.h"

static const SeChoice algorithms[] = {
    [SE_SKF_GPB1] = {"gpb1", "A filter per state of the model, merged after each decision"},
    [SE_SKF_IMM] = {"imm", "A filter per state of the model, each with its own mix of the past"},
    [SE_SKF_KALMAN] = {"kalman", "One filter, whose speech model follows the input"},
    {NULL},
};

static const SeChoice noise_estimates[] = {
    [SE_NOISE_FORECAST] = {"forecast", "A small network forecasts both noise and speech"},
    [SE_NOISE_TRACKED] = {"tracked", "Follow the quietest recent level at each frequency"},
    [SE_NOISE_INITIAL] = {"initial", "Take the start of the stream as noise (see noise-duration)"},
    [SE_NOISE_FIXED] = {"fixed", "White noise of a known level (see noise-level)"},
    {NULL},
};

const SeSettingInfo se_skf_settings[SE_SKF_SETTINGS] = {
    [SE_SKF_ALGORITHM] = {"algorithm", "Algorithm", "Which Kalman filters estimate the speech",
                          SE_SETTING_CHOICE, SE_SKF_GPB1, .choices = algorithms},
    [SE_SKF_BUILTIN_MODEL] = {"builtin-model", "Built-in model",
                              "Which built-in speech model serves where no path is given",
                              SE_SETTING_CHOICE, SE_BUILTIN_DEFAULT, .choices = se_builtin_choices,
                              .fixed = TRUE},
    [SE_SKF_MODEL] = {"model-path", "Speech model",
                      "File of an autoregressive hidden Markov model, from speechenhance-model",
                      SE_SETTING_MODEL, .model_kind = SE_MODEL_AR_HMM},
    [SE_SKF_NETWORK_MODEL] = {"network-model-path", "Network model",
                              "File of weights for the forecast, as for nmfenhance",
                              SE_SETTING_MODEL, .model_kind = SE_MODEL_NETWORK},
    [SE_SKF_RESIDUAL_NOISE] = {"residual-noise", "Residual noise",
                               "Lowest gain of the forecast, in dB; lower is quieter between words "
                               "and harder on faint speech (noise-estimate=forecast only)",
                               SE_SETTING_NUMBER, -20, -40, 0},
    [SE_SKF_NOISE_ESTIMATE] = {"noise-estimate", "Noise estimate",
                               "Where the noise model comes from", SE_SETTING_CHOICE,
                               SE_NOISE_FORECAST, .choices = noise_estimates, .fixed = TRUE},
    [SE_SKF_NOISE_DURATION] = {"noise-duration", "Noise duration",
                               "How much of the start is noise, in ms; 75 is 600 samples at 8 kHz "
                               "(noise-estimate=initial only)",
                               SE_SETTING_NUMBER, 75, 5, 10000, .fixed = TRUE},
    [SE_SKF_NOISE_LEVEL] = {"noise-level", "Noise level",
                            "RMS level of the noise, in dBFS (noise-estimate=fixed only)",
                            SE_SETTING_NUMBER, -50, -150, 0},
    [SE_SKF_NOISE_ORDER] = {"noise-order", "Noise order",
                            "Order of the autoregressive noise model (0 takes the noise as white)",
                            SE_SETTING_INTEGER, 6, 0, SE_MAX_ORDER, .fixed = TRUE},
    [SE_SKF_TRACK_LEVEL] = {"track-level", "Track level",
                            "Scale the speech model to the level of the talker", SE_SETTING_SWITCH,
                            TRUE},
    [SE_SKF_SPEECH_LEVEL] = {"speech-level", "Speech level",
                             "RMS level of the loudest syllables, in dBFS (track-level=false only)",
                             SE_SETTING_NUMBER, -18, -100, 0},
    [SE_SKF_BLOCK_DURATION] = {"block-duration", "Block duration",
                               "Audio that is filtered at a time, in ms; it adds to the latency",
                               SE_SETTING_NUMBER, 1, 0.125, 2, .fixed = TRUE},
    [SE_SKF_SWITCH_PER_SAMPLE] = {"switch-per-sample", "Switch per sample",
                                  "Update gains and weigh the states at every sample, instead of "
                                  "once per block",
                                  SE_SETTING_SWITCH, FALSE, .fixed = TRUE},
    [SE_SKF_LOOKAHEAD] = {"lookahead", "Lookahead",
                          "Later audio that refines each sample, in ms; it adds to the latency",
                          SE_SETTING_NUMBER, 1, 0, 4, .fixed = TRUE},
};

const SePreset se_skf_presets[] = {
    {"paper", "The switching Kalman filter of Deng et al.: order 10, five states, white noise",
     (const SePresetValue[]){{"builtin-model", SE_BUILTIN_PAPER},
                             {"noise-order", 0},
                             {"noise-estimate", SE_NOISE_INITIAL},
                             {"switch-per-sample", TRUE},
                             {"lookahead", 0},
                             {NULL}}},
    {"call", "A live call: quieter between words, with a trace of the room left",
     (const SePresetValue[]){{"residual-noise", -26}, {NULL}}},
    {"recording", "A gentle clean-up of a recording: more lookahead, and each channel on its own",
     (const SePresetValue[]){
         {"residual-noise", -15}, {"link-channels", FALSE}, {"lookahead", 4}, {NULL}}},
    {"recognition", "A front end for speech recognition, which can wait for more lookahead",
     (const SePresetValue[]){{"lookahead", 4}, {NULL}}},
    {NULL},
};
