<?xml version="1.0" encoding="UTF-8"?>
<objectModel xmlns="http://standards.ieee.org/IEEE1516-2010">
  <modelIdentification>
    <name>warpball</name>
    <type>FOM</type>
    <version>1</version>
    <securityClassification>Unclassified</securityClassification>
    <description>Balls and rigid bodies, their collisions, and decisions about them. Units are those of the run.</description>
  </modelIdentification>
  <objects>
    <objectClass>
      <name>HLAobjectRoot</name>
      <objectClass>
        <name>Ball</name><sharing>Publish</sharing>
        <semantics>After a time t it is at Position + Velocity t + Acceleration t t / 2</semantics>
        <attribute>
          <name>Id</name><dataType>Integer</dataType>
          <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
          <ownership>NoTransfer</ownership><sharing>Publish</sharing>
          <transportation>HLAreliable</transportation><order>TimeStamp</order>
          <semantics>As in the files of the run</semantics>
        </attribute>
        <attribute>
          <name>Kind</name><dataType>Integer</dataType>
          <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
          <ownership>NoTransfer</ownership><sharing>Publish</sharing>
          <transportation>HLAreliable</transportation><order>TimeStamp</order>
          <semantics>The species of a ball, or the kind of a body, counted from 0</semantics>
        </attribute>
        <attribute>
          <name>Radius</name><dataType>Real</dataType>
          <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
          <ownership>NoTransfer</ownership><sharing>Publish</sharing>
          <transportation>HLAreliable</transportation><order>TimeStamp</order>
          <semantics>Of the ball, or of the least sphere that holds a body</semantics>
        </attribute>
        <attribute>
          <name>Time</name><dataType>Real</dataType>
          <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
          <ownership>NoTransfer</ownership><sharing>Publish</sharing>
          <transportation>HLAreliable</transportation><order>TimeStamp</order>
          <semantics>The time of the run at which these values held</semantics>
        </attribute>
        <attribute>
          <name>Position</name><dataType>Vector</dataType>
          <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
          <ownership>NoTransfer</ownership><sharing>Publish</sharing>
          <transportation>HLAreliable</transportation><order>TimeStamp</order>
          <semantics>Of the centre</semantics>
        </attribute>
        <attribute>
          <name>Velocity</name><dataType>Vector</dataType>
          <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
          <ownership>NoTransfer</ownership><sharing>Publish</sharing>
          <transportation>HLAreliable</transportation><order>TimeStamp</order>
          <semantics>Of the centre</semantics>
        </attribute>
        <attribute>
          <name>Acceleration</name><dataType>Vector</dataType>
          <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
          <ownership>NoTransfer</ownership><sharing>Publish</sharing>
          <transportation>HLAreliable</transportation><order>TimeStamp</order>
          <semantics>Constant until the next update</semantics>
        </attribute>
        <objectClass>
          <name>Body</name><sharing>Publish</sharing>
          <semantics>A rigid body</semantics>
          <attribute>
            <name>Orientation</name><dataType>Quaternion</dataType>
            <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
            <ownership>NoTransfer</ownership><sharing>Publish</sharing>
            <transportation>HLAreliable</transportation><order>TimeStamp</order>
            <semantics>From the axes of the body to those of the box</semantics>
          </attribute>
          <attribute>
            <name>AngularVelocity</name><dataType>Vector</dataType>
            <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
            <ownership>NoTransfer</ownership><sharing>Publish</sharing>
            <transportation>HLAreliable</transportation><order>TimeStamp</order>
            <semantics>About the axes of the body</semantics>
          </attribute>
          <attribute>
            <name>AngularAcceleration</name><dataType>Vector</dataType>
            <updateType>Conditional</updateType><updateCondition>When extrapolation has become wrong</updateCondition>
            <ownership>NoTransfer</ownership><sharing>Publish</sharing>
            <transportation>HLAreliable</transportation><order>TimeStamp</order>
            <semantics>About the axes of the body</semantics>
          </attribute>
        </objectClass>
      </objectClass>
    </objectClass>
  </objects>
  <interactions>
    <interactionClass>
      <name>HLAinteractionRoot</name>
      <interactionClass>
        <name>Collision</name><sharing>Publish</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
        <semantics>A committed collision of two balls or two bodies</semantics>
        <parameter><name>Time</name><dataType>Real</dataType><semantics>The time of the run</semantics></parameter>
        <parameter><name>Impulse</name><dataType>Real</dataType><semantics>The size of the momentum exchanged</semantics></parameter>
        <parameter><name>A</name><dataType>Integer</dataType><semantics>The lower id</semantics></parameter>
        <parameter><name>PositionA</name><dataType>Vector</dataType><semantics>Its centre</semantics></parameter>
        <parameter><name>VelocityA</name><dataType>Vector</dataType><semantics>Its velocity afterwards</semantics></parameter>
        <parameter><name>B</name><dataType>Integer</dataType><semantics>The higher id</semantics></parameter>
        <parameter><name>PositionB</name><dataType>Vector</dataType><semantics>Its centre</semantics></parameter>
        <parameter><name>VelocityB</name><dataType>Vector</dataType><semantics>Its velocity afterwards</semantics></parameter>
      </interactionClass>
      <interactionClass>
        <name>Outcome</name><sharing>Publish</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
        <semantics>The answer to one Add, Remove or Kick</semantics>
        <parameter><name>Text</name><dataType>HLAunicodeString</dataType><semantics>When it was recorded, or why it was refused</semantics></parameter>
      </interactionClass>
      <interactionClass>
        <name>Add</name><sharing>Subscribe</sharing><transportation>HLAreliable</transportation><order>Receive</order>
        <semantics>Adds balls or a body. Every parameter may be left out</semantics>
        <parameter><name>Position</name><dataType>Vector</dataType><semantics>Where</semantics></parameter>
        <parameter><name>Velocity</name><dataType>Vector</dataType><semantics>Of what is added</semantics></parameter>
        <parameter><name>Count</name><dataType>Integer</dataType><semantics>How many</semantics></parameter>
        <parameter><name>Species</name><dataType>HLAunicodeString</dataType><semantics>The name of a species</semantics></parameter>
        <parameter><name>Radius</name><dataType>Real</dataType><semantics>Of a ball</semantics></parameter>
        <parameter><name>Mass</name><dataType>Real</dataType><semantics>Of each</semantics></parameter>
        <parameter><name>Shape</name><dataType>HLAunicodeString</dataType><semantics>Of a body: triangle, sphere or box</semantics></parameter>
      </interactionClass>
      <interactionClass>
        <name>Remove</name><sharing>Subscribe</sharing><transportation>HLAreliable</transportation><order>Receive</order>
        <semantics>Takes balls or bodies out</semantics>
        <parameter><name>Id</name><dataType>Integer</dataType><semantics>The ball or body</semantics></parameter>
        <parameter><name>Position</name><dataType>Vector</dataType><semantics>In place of Id, the point whose nearest is meant</semantics></parameter>
        <parameter><name>Within</name><dataType>Real</dataType><semantics>With Position, all whose centres are this near</semantics></parameter>
      </interactionClass>
      <interactionClass>
        <name>Kick</name><sharing>Subscribe</sharing><transportation>HLAreliable</transportation><order>Receive</order>
        <semantics>Adds to velocities</semantics>
        <parameter><name>Id</name><dataType>Integer</dataType><semantics>The ball or body</semantics></parameter>
        <parameter><name>Position</name><dataType>Vector</dataType><semantics>In place of Id, the point whose nearest is meant</semantics></parameter>
        <parameter><name>Within</name><dataType>Real</dataType><semantics>With Position, all whose centres are this near</semantics></parameter>
        <parameter><name>Velocity</name><dataType>Vector</dataType><semantics>What is added</semantics></parameter>
      </interactionClass>
    </interactionClass>
  </interactions>
  <time>
    <timeStamp><dataType>HLAfloat64Time</dataType><semantics>Simulated time</semantics></timeStamp>
    <lookahead><dataType>HLAfloat64Time</dataType><semantics>Zero</semantics></lookahead>
  </time>
  <dataTypes>
    <simpleDataTypes>
      <simpleData><name>Real</name><representation>HLAfloat64BE</representation></simpleData>
      <simpleData><name>Integer</name><representation>HLAinteger64BE</representation></simpleData>
    </simpleDataTypes>
    <arrayDataTypes>
      <arrayData>
        <name>Vector</name><dataType>Real</dataType><cardinality>3</cardinality><encoding>HLAfixedArray</encoding>
        <semantics>x, y and z. For disks z is 0</semantics>
      </arrayData>
      <arrayData>
        <name>Quaternion</name><dataType>Real</dataType><cardinality>4</cardinality><encoding>HLAfixedArray</encoding>
        <semantics>Of length 1, with its real part first</semantics>
      </arrayData>
    </arrayDataTypes>
  </dataTypes>
</objectModel>
