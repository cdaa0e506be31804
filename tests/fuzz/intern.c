/* GLib leaks its table of interned strings on purpose each time it grows, which a fuzzer that
 * invents server names brings about. This one leaks nothing, so that leak checks can stay on. */
#include <glib.h>

const char *
g_intern_string (const char *text)
{
  static GStringChunk *strings;

  if (strings == NULL)
    strings = g_string_chunk_new (4096);
  return text != NULL ? g_string_chunk_insert_const (strings, text) : NULL;
}
