libbridge_a_SOURCES += bridge/rpc/dial.c bridge/rpc/dial.h

libserver_a_SOURCES += \
	server/transport/http.c server/transport/http.h
