/* Undoes what printing or a word processor did to text that is pasted back. */
#pragma once

#include <glib.h>

/* Replaces curly single quotes, where a word processor has left no straight one. */
void hbr_straighten_quotes (GString *text);

/* Replaces each \xNN by its byte. */
void hbr_decode_hex_escapes (GString *text);
