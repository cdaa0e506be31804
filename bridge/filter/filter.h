/* Filters, from the filter language or as a client packed them. */
#pragma once

#include "common/arena.h"

#include <base.pb-c.h>

/* Both return a filter that lives wholly in @arena, or NULL with HBR_ERROR_INVALID. */
Pb__Filter *hbr_filter_parse (HbrArena *arena, HbrSlice text, GError **error);
Pb__Filter *hbr_filter_unpack (HbrArena *arena, HbrSlice bytes, GError **error);
