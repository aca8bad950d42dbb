postfuse_program(postfuse-translate Main.cpp LINK PostfuseFrontend)
