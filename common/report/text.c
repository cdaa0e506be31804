#include "common/report/text.h"

#include <time.h>

static gboolean
starts_printably (const char *text)
{
  gunichar first = g_utf8_get_char_validated (text, -1);

  return first == ' '
         || (g_unichar_validate (first) && g_unichar_isprint (first) && !g_unichar_isspace (first));
}

char *
hbr_text_make_printable (const char *text)
{
  GString *out = g_string_new (NULL);

  while (*text != '\0')
    if (starts_printably (text))
      {
        const char *next = g_utf8_next_char (text);

        g_string_append_len (out, text, next - text);
        text = next;
      }
    else
      g_string_append_printf (out, "\\x%02X", (guint8)*text++);
  return g_string_free (out, FALSE);
}

void
hbr_text_append_quoted (GString *out, const char *text)
{
  g_autofree char *printable = hbr_text_make_printable (text);

  g_string_append_c (out, '"');
  for (const char *c = printable; *c != '\0'; c++)
    {
      if (*c == '"' || *c == '\\')
        g_string_append_c (out, '\\');
      g_string_append_c (out, *c);
    }
  g_string_append_c (out, '"');
}

void
hbr_text_append_member (GString *out, const char *name, const char *text)
{
  if (text == NULL)
    return;
  g_string_append_printf (out, ",\"%s\":", name);
  hbr_text_append_quoted (out, text);
}

char *
hbr_text_from_time (gint64 real_us)
{
  time_t seconds = real_us / G_USEC_PER_SEC;
  struct tm fields;
  char text[32];

  strftime (text, sizeof text, "%FT%T", gmtime_r (&seconds, &fields));
  return g_strdup_printf ("%s.%03dZ", text, (int)(real_us / 1000 % 1000));
}
