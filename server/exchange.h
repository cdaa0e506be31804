/* One call and its reply, as they pass between a transport and the services. */
#pragma once

#include "common/buffer.h"
#include "server/wire/guard.h"

typedef struct HbrWorker HbrWorker;
typedef struct HbrExchange HbrExchange;

/* Until on_done, the transport keeps this and the request's bytes alive and untouched, even if
 * the client has gone: another thread may be using them. */
struct HbrExchange
{
  HbrSlice request; /* exactly one message */
  HbrMessage message;
  const char *user; /* (nullable): interned; NULL if the client is not authenticated */
  int api;          /* 1 or 2 once the connection has used one, else 0; carry it to the next call */
  HbrBuffer reply;  /* appended to, so the transport may leave room for its own header */

  /* On the worker's loop, never before hbr_exchange_serve () returns. A one-way call leaves the
   * reply as it was. */
  void (*on_done) (HbrExchange *exchange);
};

void hbr_exchange_serve (HbrExchange *exchange, HbrWorker *worker);

/* Appends a TApplicationException for an HBR_WIRE_ERROR, as a last word before closing. @request
 * is the start of a message whose header the guard has read. */
void hbr_exchange_write_refusal (HbrBuffer *reply, HbrSlice request, const HbrMessage *message,
                                 const GError *error);
