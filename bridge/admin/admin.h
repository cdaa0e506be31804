/* Administration. */
#pragma once

#include "bridge/cluster.h"
#include "common/slice.h"

/* @families: (transfer none): NULL-terminated; NULL with @error. */
typedef void (*HbrFamilyNamesFunc) (const char *const *families, const GError *error,
                                    gpointer data);

/* Names the families of @table that keep a single version. */
void hbr_admin_list_single_version_families (HbrClient *client, const char *user, HbrSlice table,
                                             HbrFamilyNamesFunc callback, gpointer data);
