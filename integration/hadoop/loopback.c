/*
 * Preloaded into the test cluster's JVMs, so that each takes one loopback
 * address, CLUSTER_NODE_ADDRESS, for its whole machine.
 *
 * ShuffleHandler and MRAppMaster listen on every interface and have no setting
 * for it. The NameNode knows a DataNode by the address that it connects from.
 * The JVMs run with java.net.preferIPv4Stack, so IPv4 is all there is to cover.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static struct in_addr node_address(void) {
  struct in_addr address = {htonl(INADDR_LOOPBACK)};
  const char *text = getenv("CLUSTER_NODE_ADDRESS");
  if (text) inet_pton(AF_INET, text, &address);
  return address;
}

static in_addr_t ipv4_of(const struct sockaddr *address) {
  if (!address || address->sa_family != AF_INET) return INADDR_NONE;
  return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
}

static int is_loopback(in_addr_t address) { return address >> 24 == IN_LOOPBACKNET; }

int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) {
  if (ipv4_of(address.__sockaddr__) != INADDR_ANY) return NEXT(bind)(fd, address, size);
  struct sockaddr_in own = *address.__sockaddr_in__;
  own.sin_addr = node_address();
  return NEXT(bind)(fd, &own, sizeof own);
}

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) {
  if (is_loopback(ipv4_of(address.__sockaddr__))) {
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = node_address()};
    NEXT(bind)(fd, &own, sizeof own); /* fails, harmlessly, on a socket that is bound already */
  }
  return NEXT(connect)(fd, address, size);
}

int gethostname(char *name, size_t size) {
  struct in_addr own = node_address();
  if (ntohl(own.s_addr) == INADDR_LOOPBACK) return snprintf(name, size, "localhost") < (int)size ? 0 : -1;
  return inet_ntop(AF_INET, &own, name, size) ? 0 : -1;
}

/* The nodes have no names, and no name server is asked for one. */
int getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size,
                char *service, socklen_t service_size, int flags) {
  in_addr_t ipv4 = ipv4_of(address);
  if (ipv4 == INADDR_ANY || (is_loopback(ipv4) && ipv4 != INADDR_LOOPBACK)) flags |= NI_NUMERICHOST;
  return NEXT(getnameinfo)(address, size, host, host_size, service, service_size, flags);
}
