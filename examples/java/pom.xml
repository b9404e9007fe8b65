<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>two-clusters</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <exec.mainClass>Main</exec.mainClass>
    <exec.cleanupDaemonThreads>false</exec.cleanupDaemonThreads>
  </properties>

  <!-- artifacts/java of a clone is a Maven repository, and the variable NETFABRIC is the clone's path. -->
  <repositories>
    <repository>
      <id>netfabric</id>
      <url>file://${env.NETFABRIC}/artifacts/java</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>com.example.netfabric</groupId>
      <artifactId>cdk8s-netfabric</artifactId>
      <version>0.0.0</version>
    </dependency>
  </dependencies>
</project>
