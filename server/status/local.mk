libserver_a_SOURCES += \
	server/daemon.c server/daemon.h \
	server/process.c server/process.h
