<?xml version="1.0"?>
<DynamOconfig version="1.5.0">
  <Simulation>
    <SimulationSize x="10" y="8" z="7"/>
    <Genus><Species Mass="1" Name="Bulk" Type="Point"><IDRange Type="All"/></Species></Genus>
    <BC Type="PBC"/>
    <Topology><Structure Name="Chain" Type="Chain"><Molecule><IDRange Type="All"/></Molecule></Structure></Topology>
    <Interactions>
      <Interaction Type="SquareBond" Diameter="1.5" Lambda="1.5" Name="Bonds" Elasticity="1">
        <IDPairRange Type="Chains" Start="0" End="3" Interval="4"/>
      </Interaction>
      <Interaction Type="SquareWell" Diameter="2" Elasticity="1" Lambda="1.25" WellDepth="3" Name="Bulk">
        <IDPairRange Type="All"/>
        <CaptureMap><Pair ID1="0" ID2="3" val="1"/></CaptureMap>
      </Interaction>
    </Interactions>
    <SystemEvents>
      <System Type="Andersen" Name="Thermostat" MFT="4" Temperature="1.5"><IDRange Type="All"/></System>
    </SystemEvents>
    <Dynamics Type="Newtonian"/>
  </Simulation>
  <ParticleData OrientationData="Y">
    <Pt ID="0"><P x="-1" y="-1" z="0"/><V x="0.5" y="-1.5" z="0.25"/><O x="1" y="2" z="3"/></Pt>
    <Pt ID="1"><P x="1" y="-1" z="0"/><V x="-0.75" y="0.5" z="1.5"/><O x="0" y="-0.5" z="0"/></Pt>
    <Pt ID="2"><P x="1" y="1" z="0"/><V x="0.25" y="0.75" z="-0.5"/><O x="0" y="0" z="0"/></Pt>
    <Pt ID="3"><P x="-1" y="1" z="0.5"/><V x="0" y="0.25" z="-1.25"/><O x="0.25" y="0" z="-4"/></Pt>
  </ParticleData>
</DynamOconfig>
