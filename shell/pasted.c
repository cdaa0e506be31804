#include "shell/pasted.h"

#include <string.h>

void
hbr_straighten_quotes (GString *text)
{
  if (memchr (text->str, '\'', text->len) != NULL)
    return;
  g_string_replace (text, "‘", "'", 0);
  g_string_replace (text, "’", "'", 0);
  g_string_replace (text, "′", "'", 0);
}

void
hbr_decode_hex_escapes (GString *text)
{
  gsize length = 0;

  for (const char *next = text->str; next < text->str + text->len; length++)
    if (next[0] == '\\' && next[1] == 'x' && g_ascii_isxdigit (next[2])
        && g_ascii_isxdigit (next[3]))
      {
        text->str[length]
            = (char)(g_ascii_xdigit_value (next[2]) * 16 + g_ascii_xdigit_value (next[3]));
        next += strlen ("\\xNN");
      }
    else
      text->str[length] = *next++;
  g_string_truncate (text, length);
}
