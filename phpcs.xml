<?xml version="1.0"?>
<ruleset name="Berth">
    <rule ref="PSR12"/>
    <!-- The runner is passed to PHP as one argument, so it is one file. -->
    <rule ref="PSR1">
        <exclude-pattern>runner\.php</exclude-pattern>
    </rule>
</ruleset>
