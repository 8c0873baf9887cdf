/* Fits an AR-HMM to the rate of a stream and to the interval between decisions. */
#pragma once

#include "ar-hmm.h"

/* The result's states are at rate, and its transitions span interval samples. */
void se_modes_convert(SeArHmm *modes, const SeArHmm *model, guint rate, guint interval);
