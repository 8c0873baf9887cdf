<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/speechenhance">
    <file>window.ui</file>
  </gresource>
</gresources>
