#include "element.h"

/* GST_PLUGIN_DEFINE takes the source package's name from here. */
#define PACKAGE "gst-speechenhance"

static gboolean plugin_init(GstPlugin *plugin) {
  return GST_ELEMENT_REGISTER(nmfenhance, plugin) && GST_ELEMENT_REGISTER(skfenhance, plugin) &&
         GST_ELEMENT_REGISTER(perceptualpostfilter, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, speechenhance,
                  "Noise suppression for speech", plugin_init, SE_VERSION, SE_LICENSE, PACKAGE,
                  "Unknown package origin")
