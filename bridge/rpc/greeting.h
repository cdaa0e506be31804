/* The bytes with which a connection to an HBase server begins, without I/O. */
#pragma once

#include "bridge/rpc/service.h"
#include "common/buffer.h"

void hbr_greeting_append_preamble (HbrBuffer *out, gboolean kerberos);

/* Appends the connection header and one call that does nothing. HBase accepts a header in
 * silence, so only an answer to that call shows that the link is good. */
void hbr_greeting_append_header (HbrBuffer *out, const HbrLinkKey *key, gboolean kerberos);

typedef enum
{
  HBR_GREETING_NEEDS_MORE,
  HBR_GREETING_ACCEPTED,
  HBR_GREETING_REFUSED,
  HBR_GREETING_WANTS_SIMPLE, /* only in answer to SASL */
  HBR_GREETING_MALFORMED,
} HbrGreetingStatus;

typedef struct
{
  gsize length;   /* of an accepted answer */
  HbrSlice token; /* SASL's, within the input */
  char *refusal;  /* "ExceptionClass: cause"; the caller frees it */
} HbrGreetingAnswer;

HbrGreetingStatus hbr_greeting_read_sasl (HbrSlice input, HbrGreetingAnswer *answer);
HbrGreetingStatus hbr_greeting_read_reply (HbrSlice input, HbrGreetingAnswer *answer);
