// What the page may ask. Every path starts with the token.
#pragma once

#include "compiler/viewer/session.h"

namespace httplib {
class Server;
}

namespace dslc::viewer {

void addRoutes(httplib::Server &server, Session &session, const std::string &token, int port,
               const std::filesystem::path &pageFolder);

} // namespace dslc::viewer
