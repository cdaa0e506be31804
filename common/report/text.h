/* Users' text, made safe for a terminal, a log line or a quoted string. Any thread may call. */
#pragma once

#include <glib.h>

/* Keeps printable UTF-8. Every other byte (of controls, line breaks, direction marks or broken
 * sequences) becomes \xNN. */
char *hbr_text_make_printable (const char *text);

/* Appends @text, made printable, in double quotes: a JSON string, and a Prometheus label value. */
void hbr_text_append_quoted (GString *out, const char *text);

/* Appends ,"@name":"@text" to a JSON object, unless @text is NULL. */
void hbr_text_append_member (GString *out, const char *name, const char *text);

/* Returns: a g_get_real_time () as 2030-01-02T03:04:05.678Z. */
char *hbr_text_from_time (gint64 real_us);
